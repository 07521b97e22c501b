"""The GitHub App: webhooks, the queue and the set-up page."""
