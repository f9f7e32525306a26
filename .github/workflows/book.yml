name: Test, and publish the book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  VESSELLIB_DATA: ${{ github.workspace }}/../data

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: make test

  book:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: make .venv/.book
      # Captions name the data, and the footer of every page credits it.
      # If the download fails, the book's first page says so.
      - run: |
          .venv/bin/vessellib data fetch chase_db1 \
            || echo "VESSELLIB_FAILED_DOWNLOAD=CHASE_DB1" >> "$GITHUB_ENV"
      - run: |
          sed -i "s|^  url: .*|  url: $GITHUB_SERVER_URL/$GITHUB_REPOSITORY|" _config.yml
          make book ARGS="-p profile=standard"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  publish:
    needs: book
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v5
