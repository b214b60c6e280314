# One network for each trust relation, and each secret only where it is needed. See docs/shelter/deploying.md.
name: shelter

x-shelter: &shelter
  image: shelter
  # `migrate` builds it. A registry's image of this name would be someone else's.
  pull_policy: never
  volumes: ["${APP_FOLDER:-../examples/helpdesk}:/srv/app:ro"]
  working_dir: /srv/app
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  stop_grace_period: 30s

x-environment: &environment
  SHELTER_SECRETS_DIR: /run/secrets
  OTEL_EXPORTER_OTLP_ENDPOINT: http://collector:4318

# A listener is bound by an alias that exists on one network only, so the shared `telemetry` network does not reach it.
services:
  gateway:
    <<: *shelter
    command: [gateway, --listen, "0.0.0.0:8080", --ops-listen, "gateway-ops:9090"]
    # For a proxy on this host that ends TLS.
    ports: ["127.0.0.1:8080:8080"]
    networks:
      edge:
      sign-in:
      agent:
      approvals:
      telemetry: {aliases: [gateway-ops]}
    environment:
      <<: *environment
      SHELTER_PUBLIC_URL: ${PUBLIC_URL:?the address of the page}
      SHELTER_OIDC_ISSUER: ${OIDC_ISSUER:?the issuer URL of your OpenID provider}
      SHELTER_OIDC_CLIENT_ID: ${OIDC_CLIENT_ID:?the id of this client at the provider}
      SHELTER_OIDC_SCOPES: ${OIDC_SCOPES:-profile email}
      SHELTER_OIDC_GROUPS_CLAIM: ${OIDC_GROUPS_CLAIM:-groups}
      SHELTER_PUBLIC_PROXIES: ${PUBLIC_PROXIES:-0}
      SHELTER_AGENT_URL: http://agent-chat:8081
      SHELTER_APPROVALS_URL: http://tools-approvals:8083
    secrets:
      - shelter_key_session
      - shelter_key_identity
      - shelter_key_approval
      - shelter_key_gateway_to_agent
      - shelter_key_gateway_to_tools
      - shelter_oidc_client_secret

  agent:
    <<: *shelter
    command: [agent, --listen, "agent-chat:8081", --ops-listen, "agent-ops:9090"]
    networks:
      agent: {aliases: [agent-chat]}
      mcp:
      model:
      telemetry: {aliases: [agent-ops]}
    environment:
      <<: *environment
      SHELTER_MODEL: ${MODEL:?such as openai:NAME}
      SHELTER_MODEL_URL: ${MODEL_URL:-}
      SHELTER_TOOLS_URL: http://tools-mcp:8082/mcp
    secrets: [shelter_key_gateway_to_agent, shelter_key_agent_to_tools, shelter_model_key]

  tools:
    <<: *shelter
    command: [tools, --listen, "tools-mcp:8082", --approvals-listen, "tools-approvals:8083", --ops-listen, "tools-ops:9090"]
    networks:
      mcp: {aliases: [tools-mcp]}
      approvals: {aliases: [tools-approvals]}
      data:
      telemetry: {aliases: [tools-ops]}
    environment: *environment
    secrets:
      - shelter_public_key_identity
      - shelter_public_key_approval
      - shelter_key_agent_to_tools
      - shelter_key_gateway_to_tools
      - shelter_database_url
    depends_on:
      migrate: {condition: service_completed_successfully}

  migrate:
    <<: *shelter
    build: {context: .., dockerfile: deploy/Dockerfile}
    pull_policy: build
    command: migrate ${DEMO_DATA:+--demo-data}
    restart: "no"
    networks: [data]
    environment: {SHELTER_SECRETS_DIR: /run/secrets}
    secrets: [{source: owner_database_url, target: shelter_database_url}]
    depends_on:
      database: {condition: service_healthy}

  database:
    image: postgres:17
    restart: unless-stopped
    networks: [data]
    environment:
      POSTGRES_DB: app
      POSTGRES_PASSWORD_FILE: /run/secrets/owner_password
      APP_NAME: ${APP_NAME:-helpdesk}
    secrets: [owner_password, app_password]
    volumes:
      - database:/var/lib/postgresql/data
      - ./make-user.sql:/docker-entrypoint-initdb.d/make-user.sql:ro
    healthcheck:
      # Over TCP, which opens only after the first start's scripts have run.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 2s
      retries: 30

  collector:
    image: otel/opentelemetry-collector:0.120.0
    restart: unless-stopped
    networks: [telemetry]
    volumes: ["./collector.yaml:/etc/otelcol/config.yaml:ro"]

networks:
  # These three lead out of the host: to browsers, to the OpenID provider, and to the model.
  edge:
  sign-in:
  model:
  agent: {internal: true}
  mcp: {internal: true}
  approvals: {internal: true}
  data: {internal: true}
  telemetry: {internal: true}

volumes:
  database:

secrets:
  shelter_key_session: {file: secrets/key_session}
  shelter_key_identity: {file: secrets/key_identity}
  shelter_key_approval: {file: secrets/key_approval}
  shelter_public_key_identity: {file: secrets/public_key_identity}
  shelter_public_key_approval: {file: secrets/public_key_approval}
  shelter_key_gateway_to_agent: {file: secrets/key_gateway_to_agent}
  shelter_key_gateway_to_tools: {file: secrets/key_gateway_to_tools}
  shelter_key_agent_to_tools: {file: secrets/key_agent_to_tools}
  shelter_oidc_client_secret: {file: secrets/oidc_client_secret}
  shelter_model_key: {file: secrets/model_key}
  shelter_database_url: {file: secrets/app_database_url}
  owner_database_url: {file: secrets/owner_database_url}
  owner_password: {file: secrets/owner_password}
  app_password: {file: secrets/app_password}
