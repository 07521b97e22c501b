"""Pod Security Standards, OpenShift's SCCs and container images."""
