# Valgrind runs the program, and vgdb attaches to it. They find each other in the case's own TMPDIR.
name: vgdb
companion: [valgrind, --tool=none, --vgdb=full, --vgdb-error=0, "{program}"]
server: [vgdb, --wait=60]
startup_timeout: 60
profiles: [wire, process]
