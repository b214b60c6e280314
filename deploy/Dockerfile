# From the repository's root: docker build --file deploy/Dockerfile .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --profile dist --locked --package shelter

# It has root certificates and the C library, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/dist/shelter /usr/local/bin/shelter
ENTRYPOINT ["/usr/local/bin/shelter"]
