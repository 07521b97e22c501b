# The GitHub App's manifest. The set-up page adds its addresses and registers it.
name: manifest-review
description: Reviews the Kubernetes manifests in pull requests, with proof and patches.
public: false

default_permissions:
  checks: write
  pull_requests: write
  contents: read # With write, the App also resolves the threads of fixed findings.
  issues: read # Commands in a pull request's conversation arrive as issue comments.
  merge_queues: read
  metadata: read

default_events:
  - pull_request
  - pull_request_review_comment
  - issue_comment
  - check_run
  - check_suite
  - merge_group
