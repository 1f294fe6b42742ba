"""The ways in which scripts use a name as a lock: how to take it and how to let go. `$me` tells the takers apart."""

NAME_LOCKS = [
    ("(set -C; : > L)", "rm L"),
    ("mkdir L", "rmdir L"),
    ("ln -s $me L", "rm L"),
    ("{ : > $me; ln $me L; }", "rm L $me"),
    ("{ : > $me; mv -n $me L; [ ! -e $me ]; }", "rm L"),
    ("{ t=$(mktemp -p /tmp); mv -n $t L; [ ! -e $t ] || ! rm $t; }", "rm L"),
]
