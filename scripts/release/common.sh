# What the release scripts share. Each works in build/, and leaves its file in build/dist.
set -eu
cd "$(dirname "$0")/../.."
root=$PWD
dist=$root/build/dist
version=$(sed -n 's/^project(snugc VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
mkdir -p "$dist"

# The Debian packages that are only headers, which every system's build takes from here.
header_packages="libfmt-dev libcli11-dev nlohmann-json3-dev libflatbuffers-dev libprotozero-dev libxxhash-dev
  libboost1.81-dev libstb-dev libsndfile1-dev"

# lend_headers PREFIX: a compiler for another system must not see the rest of /usr/include.
lend_headers() {
  mkdir -p "$1/include" "$1/share/cmake"
  # shellcheck disable=SC2086 # one word for each package
  dpkg --listfiles $header_packages | grep -E '^/usr/(include|share/cmake)/[^/]+$' | while read -r path; do
    case $path in
      /usr/include/*) ln -sfn "$path" "$1/include/" ;;
      *) cp -rp "$path" "$1/share/cmake/" ;;
    esac
  done
}

# conda_packages PREFIX PLATFORM [FLAG...] PACKAGE...: prebuilt, from conda-forge.
conda_packages() {
  prefix=$1 platform=$2
  shift 2
  [ "$(cat "$prefix/packages" 2>/dev/null)" != "$*" ] || return 0
  command -v micromamba >/dev/null || { echo "$0 needs micromamba, for conda-forge's $*" >&2 && exit 1; }
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --platform "$platform" --override-channels -c conda-forge "$@"
  echo "$*" >"$prefix/packages"
}

# cross_build SYSTEM LIBRARY_PREFIX [CMAKE_FLAG...]: builds the program with cmake/toolchains/SYSTEM.cmake.
cross_build() {
  system=$1 libraries=$2
  shift 2
  lend_headers "build/$system-headers"
  cmake --preset release -B "build/$system" --toolchain "$root/cmake/toolchains/$system.cmake" -DSNUGC_TESTS=OFF \
    "-DCMAKE_PREFIX_PATH=$root/build/$system-headers;$libraries" "$@"
  cmake --build "build/$system" --target snugc
}

# notices FOLDER: the licences of the libraries that are built in.
notices() {
  mkdir -p "$1"
  for package in $header_packages libyaml-dev; do cp "/usr/share/doc/$package/copyright" "$1/$package.txt"; done
}

# stage SYSTEM NAME: installs the program in build/dist/NAME.
stage() {
  rm -rf "${dist:?}/$2"
  cmake --install "build/$1" --component program --strip --prefix "$dist/$2"
  cp LICENSE "$dist/$2/"
  notices "$dist/$2/share/snugc/licences"
}

# pack_tar SYSTEM
pack_tar() {
  stage "$1" "snugc-$version-$1"
  tar --create --gzip --owner=0 --group=0 --directory "$dist" --file "$dist/snugc-$version-$1.tar.gz" "snugc-$version-$1"
}
