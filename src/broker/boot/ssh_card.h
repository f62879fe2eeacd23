/* ssh_card.h - what brokers that were started over ssh tell each other, and
 * how they link up by it. */
#pragma once

#include "broker/broker.h"

/* Listens, if we are to have children, and returns our card. */
json_t *ssh_card_make(struct broker *broker, struct error *err);

/* Lets our children in and calls our parent.  cards is an object, by rank. */
int ssh_card_link_up(struct broker *broker, json_t *cards, struct error *err);
