# shellcheck shell=bash
# bash completion for pmtop. Options, events and sets are asked of the program itself.

# The names in the sections of --list whose heading ends with the option: -e, -g, -M or -s.
_pmtop_names() {
	LC_ALL=C "$1" --list ${3:+"$3"} 2>/dev/null |
		awk -v ending="$2:" '/^[^ ]/ { wanted = $NF == ending } wanted && /^  [^ ]/ { print $1 }'
}

# One line for each spelling of an option, with its long name and its argument, if it has one.
_pmtop_options() {
	LC_ALL=C "$1" --help 2>/dev/null |
		sed -nE 's/^ +((-.), )?(--[a-z-]+)([ =]([A-Z]+)|\[=[A-Z]+\])?( .*)?$/\3 \3 \5\n\2 \3 \5/p' | grep '^-'
}

# Where pmtop looks for cgroups.
_pmtop_cgroups() {
	findmnt -fnt cgroup2 -o TARGET || findmnt -fnt cgroup -O perf_event -o TARGET
}

# Any user can name a process, and bash inserts a name unquoted, so only plain ones are offered.
_pmtop_processes() (
	cd /proc || return
	compgen -G '[0-9]*'
	grep -hsxE '[[:alnum:]_.:/@+-]+' [0-9]*/comm | sort -u
)

# Completes the last item of a comma-separated list from the lines of standard input.
_pmtop_list() {
	local item=${cur##*[,\{]} name
	while read -r name; do
		[[ $name != "$item"* ]] || COMPREPLY+=("${cur%"$item"}$name")
	done
	__ltrim_colon_completions "$cur"
}

_pmtop() {
	# shellcheck disable=SC2034 # _init_completion sets cword
	local cur prev words cword split index long argument
	_init_completion -s -n : || return

	for ((index = 1; index < COMP_CWORD; index++)); do
		if [[ ${COMP_WORDS[index]} == -- ]]; then
			_command_offset $((index + 1))
			return
		fi
	done

	local pmtop=${words[0]/#\~/$HOME} options
	options=$(_pmtop_options "$pmtop")
	# Of several letters together, only the last can take an argument.
	[[ $prev != -[!-]?* ]] || prev=-${prev: -1}
	read -r _ long argument < <(awk -v typed="$prev" '$1 == typed' <<<"$options")
	case $long:$argument in
	--event:* | --list:*) _pmtop_list < <(_pmtop_names "$pmtop" -e "${cur##*[,\{]}") ;;
	--metrics:*) _pmtop_list < <(_pmtop_names "$pmtop" -M "${cur##*,}*") ;;
	--columns:* | --sort:*) _pmtop_list < <(_pmtop_names "$pmtop" -s column) ;;
	--event-tables:*) _filedir ;;
	--set:*) _pmtop_list < <(_pmtop_names "$pmtop" -g) ;;
	--pid:*) _pmtop_list < <(_pmtop_processes) ;;
	--tid:*) _pmtop_list < <(compgen -G '/proc/[0-9]*/task/*' | sed 's|.*/||') ;;
	--cpu:*) _pmtop_list < <(compgen -G '/sys/devices/system/cpu/cpu[0-9]*' | sed 's/.*cpu//') ;;
	--cgroup:*) _pmtop_list < <(find "$(_pmtop_cgroups)" -type d -printf '/%P\n' 2>/dev/null) ;;
	--call-graph:* | --tree:*)
		if "$split" || [[ $cur == [a-z]* ]]; then
			[[ $long == --tree ]] && argument='top-down bottom-up' || argument='auto fp dwarf'
			_pmtop_list < <(compgen -W "$argument")
			return
		fi
		;;&
	--user:*) _pmtop_list < <(compgen -u) ;;
	*:FILE) _filedir ;;
	*:DIR) _filedir -d ;;
	*:) "$split" || _pmtop_list < <(awk '$1 == $2 { print $1 }' <<<"$options") ;;
	esac
}

complete -F _pmtop pmtop
