# Untested: this image has not been built or run.
#
#   docker build --build-arg VERSION="$(git describe --tags --always)" -t codemode .
#   docker run --rm codemode demo
#   docker run --rm -i -v "$PWD/config.json:/config.json:ro" codemode serve --config /config.json
#
# The image holds codemode alone, which is enough for servers reached by URL.
# For a server that is a command, copy /usr/local/bin/codemode into an image that has the command.

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION TARGETOS TARGETARCH
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION="$VERSION"

FROM debian:stable-slim
RUN useradd --create-home --uid 10001 codemode
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/bin/codemode /usr/local/bin/
USER 10001
ENTRYPOINT ["codemode"]
CMD ["serve"]
