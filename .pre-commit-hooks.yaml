- id: manifest-review
  name: manifest-review
  description: Reviews the Kubernetes manifests, charts and kustomizations that the given files belong to or generate.
  entry: manifest-review check
  language: python
  files: '(?i)\.(ya?ml|json|tpl|gotmpl|dockerfile|go)$|(^|/)((docker|container)file[^/]*|kustomization)$'
  # The default `testPaths`, which would count in full if they were named.
  exclude: '(^|(?<!templates)/)(tests|testdata|e2e(-[^/]*)?)/'
  # One run sees all the files, so a chart is rendered and reported once.
  require_serial: true
