"""Go templates as Helm runs them: their syntax, and which values they read, how, and under which conditions."""
