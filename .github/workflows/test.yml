name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    name: Elasticsearch ${{ matrix.elasticsearch }}, Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        include:
          - {elasticsearch: 8.19.20, python: "3.11"}
          - {elasticsearch: 9.5.2, python: "3.13"}
    services:
      elasticsearch:
        image: docker.elastic.co/elasticsearch/elasticsearch:${{ matrix.elasticsearch }}
        ports: ["9200:9200"]
        env:
          discovery.type: single-node
          xpack.security.enabled: "false"
          cluster.routing.allocation.disk.threshold_enabled: "false"
          ES_JAVA_OPTS: -Xms1g -Xmx1g
        options: >-
          --health-cmd "curl -fs localhost:9200/_cluster/health?wait_for_status=yellow"
          --health-interval 5s
          --health-retries 60
    env:
      ESDOCIMG_TEST_URL: http://127.0.0.1:9200
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: sudo apt-get update && sudo apt-get install --no-install-recommends libreoffice-writer libreoffice-impress
      - run: make lint
      - run: make test
      # These switch settings of the whole cluster, so they were skipped among the parallel tests.
      - run: ESDOCIMG_TEST_ALONE=1 .venv/bin/python -m pytest tests/stores/test_server_settings.py

  embedded:
    name: The embedded store on ${{ matrix.os }}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    env:
      ESDOCIMG_TEST_URL: none
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: python -m pip install --only-binary opencv-python-headless --editable ".[test]"
      - run: esdocimg demo
      # The other tests make what only Linux has, such as names that are not UTF-8.
      - run: >-
          python -m pytest tests/diffing tests/stacks tests/duplicates tests/papers tests/search tests/splitting tests/ingest/test_ingest_changes.py
          tests/ingest/test_ingest_transfer.py tests/reading/test_reading_pdfs.py tests/stores/test_store_contract.py

  compose:
    name: The Compose stack finds a page
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Start the stack on the pictures of the docs
        run: docker/up docs/images
      - name: Search for one of them
        run: |
          for _ in $(seq 30); do
            sed -n 's/^SEARCH_TOKEN=/Authorization: Bearer /p' docker/.env |
              curl -sS -H @- -F picture=@docs/images/search-page.png 127.0.0.1:8000/api/search |
              jq -en 'input.hits[0].verdict == "match"' && exit 0
            sleep 5
          done
          exit 1
      - if: failure()
        run: docker compose --project-directory docker logs
