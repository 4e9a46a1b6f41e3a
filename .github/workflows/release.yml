name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# Each release adds to the site that the one before it left.
concurrency: release

jobs:
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --profile minimal
      - run: cargo +1.95 install --locked cargo-deny@0.19.0
      - run: cargo +1.95 deny --locked check advisories

  build:
    strategy:
      matrix:
        include:
          # musl, so that the binaries also run in the Alpine images that Terraform and OpenTofu ship in.
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup toolchain install 1.95 --profile minimal --target ${{ matrix.target }}
      - run: cargo +1.95 xtask dist --target ${{ matrix.target }}
        env:
          CC_aarch64_unknown_linux_musl: musl-gcc
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: target/dist/*/*.zip

  publish:
    needs: [advisories, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write
      pages: write
    environment: github-pages
    steps:
      - uses: actions/checkout@v5
      - id: pages
        uses: actions/configure-pages@v5
      - uses: actions/download-artifact@v5
        with:
          path: target/dist
          merge-multiple: true
      - name: Check that the tag is the version
        run: test -f "target/dist/mrs/terraform-provider-mrs_${GITHUB_REF_NAME#v}_linux_amd64.zip"
      - run: rustup toolchain install 1.95 --profile minimal
      - name: Check out the site of the earlier releases
        run: |
          branch="$(git ls-remote --heads origin site)"
          if [ -n "$branch" ]; then
            git fetch --depth=1 origin site
            git worktree add -B site site FETCH_HEAD
          else
            git worktree add --orphan -b site site
          fi
      - name: Sum, sign if there is a key, and add to the site
        env:
          BASE_URL: ${{ steps.pages.outputs.base_url }}
          SIGNING_KEY: ${{ secrets.SIGNING_KEY }}
        run: |
          sign=()
          if [ -n "$SIGNING_KEY" ]; then
            gpg --batch --import <<<"$SIGNING_KEY"
            sign=(--sign "$(gpg --list-secret-keys --with-colons | awk -F: '$1 == "fpr" { print $10; exit }')")
          fi
          cargo +1.95 xtask dist --sums-only "${sign[@]}" \
            --base-url "$BASE_URL" --site site --in-place-of hashicorp/kubernetes --in-place-of hashicorp/helm
      - name: Keep the site for the next release
        working-directory: site
        run: |
          git add --all
          git -c user.name='github-actions[bot]' -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --allow-empty --message "Publish $GITHUB_REF_NAME"
          git push origin site
      # Version 4 leaves out names that start with a dot, and the registry needs `.well-known`.
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - uses: actions/deploy-pages@v4
      - run: gh release create "$GITHUB_REF_NAME" target/dist/*/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
