"""The rules. Pure: no network, disk or subprocess, and no knowledge of GitHub."""
