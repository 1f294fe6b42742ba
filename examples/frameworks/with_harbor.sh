#!/bin/sh
# Harbor's scripted agent, which plays each task's solution. Further arguments go to `harbor run`.
exec harbor run --path "$(dirname "$0")/../tasks" --agent oracle --env vshvm.frameworks.harbor:VshvmEnvironment "$@"
