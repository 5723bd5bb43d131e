# Start this with ./up FOLDER, which makes the passwords. See docs/cluster/docker.md.
name: esdocimg

x-esdocimg: &esdocimg
  build:
    context: ..
    dockerfile: docker/Dockerfile
  user: ${DOCUMENTS_USER:-10001:10001}
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-store: &store
  ESDOCIMG_STORE: http://elasticsearch:9200
  HOME: /tmp

x-documents: &documents
  type: bind
  source: ${DOCUMENTS:?run docker/up FOLDER}
  target: /documents
  read_only: true

services:
  elasticsearch:
    image: &elasticsearch-image docker.elastic.co/elasticsearch/elasticsearch:${STACK_VERSION:-9.5.2}
    restart: unless-stopped
    ports: ["127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200"]
    volumes: ["pages:/usr/share/elasticsearch/data"]
    environment:
      discovery.type: single-node
      # As shares of the disk, these would leave the index unassigned on a laptop that is 90% full.
      cluster.routing.allocation.disk.watermark.low: 1gb
      cluster.routing.allocation.disk.watermark.high: 1gb
      cluster.routing.allocation.disk.watermark.flood_stage: 1gb
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?run docker/up FOLDER}
      ES_JAVA_OPTS: -Xms${HEAP:-1g} -Xmx${HEAP:-1g}
    healthcheck:
      # Passwords reach curl through pipes, since every user of the host sees a container's arguments.
      test: >-
        echo "user = elastic:$$ELASTIC_PASSWORD" |
        curl -fs -o /dev/null -K - 'localhost:9200/_cluster/health?wait_for_status=yellow'
      interval: 5s
      retries: 60

  # Kibana, the indexer and the search page each get a login with no more rights than they need.
  accounts:
    image: *elasticsearch-image
    depends_on:
      elasticsearch: {condition: service_healthy}
    environment:
      ELASTIC_PASSWORD: ${ELASTIC_PASSWORD:?run docker/up FOLDER}
      KIBANA_PASSWORD: ${KIBANA_PASSWORD:?run docker/up FOLDER}
      INDEXER_PASSWORD: ${INDEXER_PASSWORD:?run docker/up FOLDER}
      SEARCH_PASSWORD: ${SEARCH_PASSWORD:?run docker/up FOLDER}
    entrypoint: [bash, -euc]
    command:
      - |
        put() {
          echo "user = elastic:$$ELASTIC_PASSWORD" |
            curl -fsS --retry 10 -o /dev/null -K - -H 'Content-Type: application/json' \
              -X PUT -d @<(echo "$$2") "http://elasticsearch:9200/_security/$$1"
        }
        account() {
          put "role/$$1" '{"indices": [{"names": ["esdocimg"], "privileges": ['"$$3"']}]}'
          put "user/$$1" '{"password": "'"$$2"'", "roles": ["'"$$1"'"]}'
        }
        put user/kibana_system/_password '{"password": "'"$$KIBANA_PASSWORD"'"}'
        account esdocimg_search "$$SEARCH_PASSWORD" '"read", "view_index_metadata"'
        account esdocimg_indexer "$$INDEXER_PASSWORD" '"read", "view_index_metadata", "write", "maintenance"'

  kibana:
    image: docker.elastic.co/kibana/kibana:${STACK_VERSION:-9.5.2}
    restart: unless-stopped
    depends_on:
      accounts: {condition: service_completed_successfully}
    ports: ["127.0.0.1:${KIBANA_PORT:-5601}:5601"]
    environment:
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      ELASTICSEARCH_USERNAME: kibana_system
      ELASTICSEARCH_PASSWORD: ${KIBANA_PASSWORD:?run docker/up FOLDER}
      XPACK_SECURITY_ENCRYPTIONKEY: ${KIBANA_KEY:?run docker/up FOLDER}
      XPACK_ENCRYPTEDSAVEDOBJECTS_ENCRYPTIONKEY: ${KIBANA_KEY:?run docker/up FOLDER}
      TELEMETRY_OPTIN: "false"
    healthcheck:
      test: curl -fs localhost:5601/api/status | grep -q '"level":"available"'
      interval: 5s
      retries: 120

  setup:
    <<: *esdocimg
    command: [setup, --replicas, "0", --kibana, "http://kibana:5601", --page-url, "http://127.0.0.1:${SEARCH_PORT:-8000}"]
    depends_on:
      kibana: {condition: service_healthy}
    environment:
      <<: *store
      ESDOCIMG_USER: elastic
      ESDOCIMG_PASSWORD: ${ELASTIC_PASSWORD:?run docker/up FOLDER}

  indexer:
    <<: *esdocimg
    command: [index, --watch, /documents]
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}
    volumes: [*documents]
    environment:
      <<: *store
      ESDOCIMG_USER: esdocimg_indexer
      ESDOCIMG_PASSWORD: ${INDEXER_PASSWORD:?run docker/up FOLDER}
      ESDOCIMG_SOURCE: docker

  search:
    <<: *esdocimg
    command: [serve, --host, 0.0.0.0, --port, "8000", --allow, /documents, --kibana, "http://127.0.0.1:${KIBANA_PORT:-5601}"]
    restart: unless-stopped
    depends_on:
      setup: {condition: service_completed_successfully}
    ports: ["127.0.0.1:${SEARCH_PORT:-8000}:8000"]
    volumes: [*documents]
    environment:
      <<: *store
      ESDOCIMG_USER: esdocimg_search
      ESDOCIMG_PASSWORD: ${SEARCH_PASSWORD:?run docker/up FOLDER}
      ESDOCIMG_TOKEN: ${SEARCH_TOKEN:?run docker/up FOLDER}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health')"]
      interval: 30s
      timeout: 10s
      start_period: 60s

volumes:
  pages:
