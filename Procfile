web: manifest-review serve
worker: manifest-review worker
