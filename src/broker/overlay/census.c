#include "broker/overlay/census.h"

void changes_clear(struct changes *changes)
{
    idset_clear(&changes->joined);
    idset_clear(&changes->lost);
    idset_clear(&changes->dead);
}

void census_clear(struct census *census)
{
    idset_clear(&census->members);
    idset_clear(&census->dead);
    for (int i = 0; i < CENSUS_PATIENCE_TICKS; i++)
        idset_clear(&census->away[i]);
}

void census_expect(struct census *census, const struct idset *ranks)
{
    idset_unite(&census->members, ranks);
}

json_t *census_take(struct census *census, const struct idset *online,
                    const struct changes *changes)
{
    AUTO(idset) struct idset missing = {0};

    idset_subtract(&census->members, &changes->lost);
    idset_unite(&census->members, online);
    idset_assign(&missing, &census->members);
    idset_subtract(&missing, online);
    for (int i = 0; i < CENSUS_PATIENCE_TICKS; i++) {
        idset_intersect(&census->away[i], &missing);
        idset_subtract(&missing, &census->away[i]);
    }
    idset_unite(&census->away[census->now], &missing);
    idset_unite(&census->dead, &changes->dead);
    idset_subtract(&census->dead, online);
    return xpack("{s:o s:o s:o}", "ranks", idset_to_json(&census->members),
                 "joined", idset_to_json(&changes->joined), "dead",
                 idset_to_json(&census->dead));
}

bool census_tick(struct census *census)
{
    census->now = (census->now + 1) % CENSUS_PATIENCE_TICKS;
    AUTO(idset) struct idset overdue = census->away[census->now];

    census->away[census->now] = (struct idset){0};
    idset_subtract(&census->members, &overdue);
    return !idset_empty(&overdue);
}
