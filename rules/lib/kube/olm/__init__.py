"""What OLM reads beside Kubernetes objects: version ranges, file-based catalogs and upgrade graphs."""
