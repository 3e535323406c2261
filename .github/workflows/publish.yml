# A tag such as store-v0.3.1 publishes that one package.
name: Publish

on:
  push:
    tags: [store-v*, readers-v*, linker-v*, hooks-v*, claudemd-v*, mcp-server-v*, web-v*, cli-v*]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  build:
    needs: checks
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install hatch
      - name: Build the package that the tag names
        run: |
          cd "packages/${GITHUB_REF_NAME%-v*}"
          version="$(hatch version)"
          if [ "$version" != "${GITHUB_REF_NAME##*-v}" ]; then
            echo "The tag is $GITHUB_REF_NAME, but the package's version is $version." >&2
            exit 1
          fi
          hatch build "$GITHUB_WORKSPACE/dist"
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: dist
          path: dist
      - uses: pypa/gh-action-pypi-publish@release/v1
