FROM golang:1.25 AS build
COPY . /src
RUN cd /src && CGO_ENABLED=0 go build -o /manager ./cmd

FROM gcr.io/distroless/static:nonroot
COPY --from=build /manager /manager
USER 65532:65532
ENTRYPOINT ["/manager"]
