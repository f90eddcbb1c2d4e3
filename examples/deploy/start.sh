# What the Dockerfile runs: read the house on the first start, and then serve it.

# In the background, as a shell passes on no signal while it waits for a command of its own.
run() {
    "$@" &
    trap 'kill $!; wait $!; exit $?' TERM INT
    wait $!
}

{ test -d house || run fullcount init home house --from "$HASS_URL"; } &&
    run fullcount serve house --host 0.0.0.0 --wyoming 10400
code=$?
# 2 is a mistake, such as a wrong token. Home Assistant bans a machine that keeps sending one.
[ $code = 2 ] && run sleep 3600
exit $code
