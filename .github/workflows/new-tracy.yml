name: Look for a new Tracy

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

jobs:
  look:
    runs-on: ubuntu-24.04
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
      - name: Open an issue if the latest release is not in the catalog
        shell: bash
        run: |
          version=$(gh release view --repo wolfpld/tracy --json tagName --jq '.tagName | ltrimstr("v")')
          grep --quiet --fixed-strings "version = \"$version\"" versions.toml && exit 0
          title="Add Tracy $version"
          gh issue list --state all --search "in:title \"$title\"" --json title --jq '.[].title' > titles.txt
          grep --quiet --fixed-strings --line-regexp "$title" titles.txt && exit 0
          gh issue create --title "$title" --body "See docs/adding-a-release.md."
