"""Files that tools refuse or misread."""
