FROM debian AS test
ARG VERSION=1
WORKDIR /app
RUN echo "$VERSION" >version
