/* ssh.h - a broker's part in `flux start --hosts`, which common/launch/plan.h
 * describes. */
#pragma once

#include "broker/broker.h"

/* Sets broker->ssh, even on failure, and waits for the plan.  fd is the line to
 * whoever started us, or 0 if that is sshd: then only a fork of this process
 * returns.  It takes on the plan's variables and folder, and fills arguments.
 * Here and below, the code is EINTR if the launch was called off. */
int ssh_open(struct broker *broker, int fd, struct strv *arguments,
             struct error *err);

int ssh_rank(const struct ssh *ssh);

/* Starts our children, and does what a boot method's join does. */
int ssh_join(struct ssh *ssh, struct error *err);

void ssh_close(struct ssh *ssh); /* accepts NULL */
