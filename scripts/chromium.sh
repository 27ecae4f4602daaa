#!/bin/sh
# Finds the Chromium that the web app's tests drive, and installs the system's own where there is none.
set -eu
cd "$(dirname "$0")/.."

has_chromium() {
    .venv/bin/python -m tests.server.fronts.web.browser
}

has() {
    command -v "$1" >/dev/null
}

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

install() {
    if has apt-get; then
        as_root apt-get update -qq && as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y chromium
    elif has dnf; then
        as_root dnf install -q -y chromium
    elif has pacman; then
        as_root pacman -S --noconfirm chromium
    elif has brew; then
        brew install --cask google-chrome
    fi
}

has_chromium && exit 0
echo "Installing Chromium, for the web app's tests"
install >/dev/null || true
# The other tests can run all the same, and the web app's will say what they lack.
has_chromium || echo "Could not install Chromium. Install it or Chrome, or name one: make test CHROMIUM=/path" >&2
