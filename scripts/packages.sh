# shellcheck shell=bash
# Collects the Debian or Ubuntu packages that are missing, and installs them.

missing=()

need_program() { command -v "$1" >/dev/null || missing+=("$2"); }

need_header() { [ -e "/usr/include/$1" ] || [ -e "/usr/local/include/$1" ] || missing+=("$2"); }

install_missing() {
  [ ${#missing[@]} -gt 0 ] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "kbench: install your system's equivalents of these packages: ${missing[*]}" >&2
    exit 3
  fi
  echo "kbench: installing ${missing[*]}" >&2
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  [ "$(id -u)" = 0 ] || apt=(sudo "${apt[@]}")
  if ! { "${apt[@]}" update && "${apt[@]}" install -y --no-install-recommends "${missing[@]}"; } >/dev/null; then
    echo "kbench: the installation failed. As root, run: apt-get install ${missing[*]}" >&2
    exit 3
  fi
  missing=()
}
