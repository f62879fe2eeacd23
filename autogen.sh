#!/bin/sh
# Makes ./configure.
cd "$(dirname "$0")" && exec autoreconf --install
