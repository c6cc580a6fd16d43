# Sourced by ./start and ./check, with the extras to install as its argument ("" for none).
# Creates and activates .venv, and installs the versions in constraints.txt if the dependencies have changed.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv="$root/.venv"
extras=$1
cpu_torch_index=https://download.pytorch.org/whl/cpu

# The versions for which every package in constraints.txt has a wheel.
is_supported_python() {
  "$1" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' 2>/dev/null
}

# Print $PYTHON, or else the first supported interpreter on PATH. Fail if it is not supported, or there is none.
find_python() {
  local candidates=(python3 python3.14 python3.13 python3.12 python3.11) candidate
  if [ -n "${PYTHON:-}" ]; then
    candidates=("$PYTHON")
  fi
  for candidate in "${candidates[@]}"; do
    if is_supported_python "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  echo "Epicarta needs Python 3.11 to 3.14, but '${candidates[0]} --version' prints:" \
    "$("${candidates[0]}" --version 2>&1). Install a supported version, and set PYTHON to its path." >&2
  return 1
}

# Succeed if pip's configuration files or PIP_* variables set an option that matches the regular expression $1.
has_pip_option() {
  grep -Eq "\.($1)=" <<<"$(pip config list)"
}

# Install the pinned PyTorch without its dependencies, unless any version is installed.
install_torch() {
  if python -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("torch"))'; then
    return
  fi
  local options=(--quiet --no-deps --no-compile)
  # PyPI's Linux build depends on gigabytes of CUDA libraries that Epicarta does not use.
  if [ "$(uname -s)" = Linux ] && ! has_pip_option 'index-url|extra-index-url|find-links|no-index'; then
    options+=(--index-url "$cpu_torch_index")
  fi
  pip install "${options[@]}" "$(grep '^torch==' "$root/constraints.txt")"
}

# Install with uv, which is several times as fast as pip but ignores pip's configuration. PyTorch therefore still
# comes from pip, concurrently, and the last command adds its dependencies.
install_with_uv() {
  pip install --quiet --no-compile "$@" uv
  install_torch &
  local torch_process_id=$!
  uv pip install --quiet --excludes <(echo torch) "$@" --editable "$project"
  wait "$torch_process_id"
  uv pip install --quiet "$@" torch
}

install_dependencies() {
  local project="$root${extras:+[$extras]}"
  # Omit PyTorch's pin, so that an installed build is not replaced.
  grep -v '^torch==' "$root/constraints.txt" >"$venv/constraints.txt"
  if [[ $extras == *dev* ]] && ! has_pip_option 'index-url|no-index'; then
    install_with_uv --constraint "$venv/constraints.txt"
  else
    install_torch
    pip install --quiet --constraint "$venv/constraints.txt" --editable "$project"
  fi
}

if [ ! -x "$venv/bin/pip" ]; then
  interpreter=$(find_python) || exit 1
  "$interpreter" -m venv "$venv"
fi
source "$venv/bin/activate"
unset PYTHONDONTWRITEBYTECODE # modules that the installer did not compile are compiled once, on first import

stamp_file="$venv/installed-$extras.txt"
if ! cat "$root/pyproject.toml" "$root/constraints.txt" | cmp -s - "$stamp_file"; then
  echo "Installing Epicarta into .venv" >&2
  install_dependencies
  cat "$root/pyproject.toml" "$root/constraints.txt" >"$stamp_file"
fi
