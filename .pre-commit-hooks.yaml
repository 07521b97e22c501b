- id: manifest-review
  name: manifest-review
  description: Reviews the Kubernetes manifests, charts and kustomizations that the given files belong to or generate.
  entry: manifest-review check
  language: python
  files: '(?i)\.(ya?ml|json|tpl|gotmpl|dockerfile|go)$|(^|/)((docker|container)file[^/]*|kustomization)$'
  # The default `testPaths`, `vendorPaths` and `examplePaths`, which would count in full if they were named.
  exclude: |
    (?x)
    (^|(?<!templates)/) (tests|e2e(-[^/]*)?|src/test|test[-_]?data|(test[-_])?fixtures) /
    | (^|/) (vendor|third_party|node_modules|cue\.mod|examples|samples) /
    | (^|/) (([^/]*(integration|unit)|helm|template)[-_]tests|unittests) /
    | ^ [^/]*[-_]tests /
    | (^|/) (archived|[._]archive[^/]*|[._]deprecated|_disabled|[^/]*\.disabled) /
    | \.snap\.yaml (/|$)
    | ^ (example(-[^/]*)?|docs?|Documentation|demo|hack|archive|deprecated|\.(buildkite|ci|circleci|devcontainer)) /
  # One run sees all the files, so a chart is rendered and reported once.
  require_serial: true
