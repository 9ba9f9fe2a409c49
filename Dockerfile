# Both stages have the same Node, since the build compiles code that fits no other version.
ARG NODE_IMAGE=node:24-bookworm-slim

FROM ${NODE_IMAGE} AS build
WORKDIR /src
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build && npm prune --omit=dev --omit=optional --ignore-scripts

FROM ${NODE_IMAGE}
# git and ssh are for links. tini passes signals on, and reaps the processes that a killed git leaves.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates git openssh-client tini \
 && rm -rf /var/lib/apt/lists/* \
 && ln -s /app/bin/carryover.js /usr/local/bin/carryover
WORKDIR /app
COPY --from=build /src/node_modules node_modules
COPY --from=build /src/package.json package.json
COPY --from=build /src/prisma/migrations prisma/migrations
COPY --from=build /src/bin bin
COPY --from=build /src/dist dist

ENV NODE_ENV=production CARRYOVER_HOST=0.0.0.0 CARRYOVER_PORT=7420
# The image's `node`, by number so that Kubernetes can tell that it is not root.
USER 1000:1000
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["node", "-e", "fetch(`http://127.0.0.1:${process.env.CARRYOVER_PORT}/readyz`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "carryover"]
CMD ["serve", "--no-setup"]
