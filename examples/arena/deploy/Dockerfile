# From the repository's root: docker build -f examples/arena/deploy/Dockerfile -t arena-server:0.1.0 .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release -p arena-server

FROM debian:bookworm-slim
COPY --from=build /source/target/release/arena-server /usr/local/bin/
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 10001:10001
EXPOSE 7777/udp
# No shell in between, so that SIGTERM reaches the server.
ENTRYPOINT ["arena-server"]
CMD ["--bind=0.0.0.0:7777"]
