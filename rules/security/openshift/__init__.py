"""What OpenShift makes of a pod. Imported only when a pod has something that it might refuse."""
