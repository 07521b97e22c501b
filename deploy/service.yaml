apiVersion: v1
kind: Service
metadata:
  name: manifest-review
spec:
  selector:
    app.kubernetes.io/name: manifest-review
  ports:
  - name: http
    port: 80
    targetPort: http
