apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- deployment.yaml
- service.yaml
- storage.yaml
# Point this at the image that you built and pushed.
images:
- name: manifest-review
  newName: registry.example.com/manifest-review
  newTag: 0.1.0
