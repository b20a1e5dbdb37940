# evalgate, with sh and git. Build your suite's image on it: see docs/ci.md.
ARG GO_IMAGE=golang:1.26
ARG BASE_IMAGE=buildpack-deps:trixie-scm

FROM $GO_IMAGE AS build
WORKDIR /src
COPY . .
ARG VERSION=devel
RUN CGO_ENABLED=0 go build -trimpath -buildvcs=false -ldflags "-s -w -X main.release=$VERSION" -o /evalgate ./cmd/evalgate

FROM $BASE_IMAGE
COPY --from=build /evalgate /usr/local/bin/evalgate
RUN mkdir /suite && chown 65532:65532 /suite
USER 65532:65532
ENV HOME=/tmp
WORKDIR /suite
ENTRYPOINT ["evalgate"]
