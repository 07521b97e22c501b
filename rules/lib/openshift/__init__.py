"""What OpenShift makes of a pod. `platform` is imported only when a pod has something that it might refuse."""
