# shellcheck shell=bash disable=SC2154
# For pmu-vm: makes a guest from Debian's packages. Its directory gets the kernel, a root that
# also serves to build against, and the part of that root that programs need to run, as an initrd.

run_packages=(busybox-static linux-perf tmux strace ncurses-base libc-bin libcap2-bin)
build_packages=(libc6-dev libncurses-dev libelf-dev libdw-dev libcap-dev libpfm4-dev libbpf-dev
	libzstd-dev liblzma-dev libiberty-dev libjansson-dev libcmocka-dev)

host_suite() { sed -n 's/^VERSION_CODENAME=//p' /etc/os-release; }

# apt with state of its own, so the host's package database is not touched.
suite_apt() {
	local state=$home/apt
	"$1" -q -c "$state/architecture" -o APT::Sandbox::User="$(id -un)" \
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts="$state/parts" \
		-o Dir::State::Lists="$state/lists" -o Dir::State::status="$state/status" \
		-o Dir::Cache="$state/cache" "${@:2}"
}

# open_suite SUITE ARCHITECTURE TYPE...: fetches the suite's lists from the host's own mirror.
open_suite() {
	local state=$home/apt mirror type
	# shellcheck disable=SC2016 # the format is apt's
	mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' "Release: $(host_suite)" | sed -n 1p)
	rm -rf "$state"
	mkdir -p "$state"/{lists/partial,cache/archives/partial,parts,download}
	: >"$state/status"
	echo "APT::Architecture \"$2\"; APT::Architectures \"$2\";" >"$state/architecture"
	for type in "${@:3}"; do
		echo "$type [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main"
	done >"$state/sources.list"
	suite_apt apt-get update
}

# unpack_kernel BZIMAGE: prints the ELF file inside, which boots sooner than an emulated CPU unpacks it.
unpack_kernel() {
	local sectors offset length unpack
	sectors=$(od -An -tu1 -j $((0x1f1)) -N 1 "$1")
	read -r offset length < <(od -An -tu4 -j $((0x248)) -N 8 "$1")
	offset=$((offset + (sectors + 1) * 512))
	case $(od -An -tx1 -j "$offset" -N 1 "$1") in
	' 02') unpack=lz4 ;;
	' 28') unpack=zstd ;;
	*) unpack=xz ;;
	esac
	# The last four bytes are the unpacked size.
	dd if="$1" iflag=skip_bytes,count_bytes skip="$offset" count=$((length - 4)) bs=1M status=none | $unpack -dc
}

# fetch_kernel DIRECTORY ARCHITECTURE
fetch_kernel() (
	cd "$home/apt/download" || exit
	image=$(suite_apt apt-cache depends "linux-image-cloud-$2" | awk '/Depends:/ && !n++ { print $2 }')
	suite_apt apt-get download "$image"
	dpkg -x ./*.deb .
	if [[ $2 == amd64 ]]; then
		unpack_kernel boot/vmlinuz-* >"$1/kernel"
	else
		cp boot/vmlinuz-* "$1/kernel"
	fi
	for module in rapl brd; do
		find . -name "$module.ko*" -exec xz -dcf {} + >"$1/root/$module.ko"
	done
)

# fetch_guest DIRECTORY SUITE ARCHITECTURE [PACKAGE...]
fetch_guest() {
	local root=$1/root deb link
	open_suite "$2" "$3" deb
	rm -rf "$1"
	mkdir -p "$root"
	fetch_kernel "$1" "$3"
	suite_apt apt-get install -y --download-only --no-install-recommends \
		"${run_packages[@]}" "${build_packages[@]}" "${@:4}"
	for deb in "$home"/apt/cache/archives/*.deb; do dpkg -x "$deb" "$root"; done
	rm -rf "$home/apt" "$root"/usr/share/{doc,man,locale}
	# From Debian 13 on, packages fill only /usr.
	for link in bin lib lib64 sbin; do [[ -e $root/$link ]] || ln -s "usr/$link" "$root"; done
	# An absolute link would lead the linker out of the root.
	find "$root" -type l -lname '/*' | while read -r link; do
		ln -sfnr "$root$(readlink "$link")" "$link"
	done
}

# archive DIRECTORY [FIND-TEST...]: prints it as the kernel unpacks an initrd.
archive() (
	cd "$1" && find . -mindepth 1 "${@:2}" -print0 | LC_ALL=C sort -z |
		cpio --quiet --null --create --format=newc --owner=0:0 --reproducible
)

# The emulated CPU has to unpack all of it, so what the tests never run is left out.
make_initrd() {
	archive "$1/root" \( -path ./usr/include -o -name '*.a' -o -name gconv -o -name perl-base -o -name perl \
		-o -name 'python3.*' -type d \) -prune -o >"$1/initrd"
}

# guest_steps NAME SUITE ARCHITECTURE [PACKAGE...]
guest_steps() {
	local fetched
	fetched="$* $(declare -p run_packages build_packages && declare -f unpack_kernel fetch_kernel fetch_guest)"
	step "$1" "$fetched" fetch_guest "$home/$1" "${@:2}"
	step "$1-initrd" "$fetched $(declare -f archive make_initrd)" make_initrd "$home/$1"
}
