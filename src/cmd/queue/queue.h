/* queue.h - the subcommand of `flux queue` that has a file to itself. */
#pragma once

#include "cmd/command.h"

extern const struct command queue_list_command;
