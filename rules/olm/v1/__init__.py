"""What OLM v1 refuses to install and to upgrade."""
