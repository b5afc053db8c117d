// SPDX-License-Identifier: BSD-3-Clause
/* The app: lends its rough position to its advertising component, and then takes it back. */
#include <stdio.h>

#include "look.h"

static void show_ads(uint32_t ads)
{
	char seen[TEXT_MAX];

	ask_for_text(binder, ads, ADS_LOOK, NULL, seen, sizeof(seen));
	printf("its ads see   %s\n", seen);
}

int main(void)
{
	struct keel_terms loan = {.rights = LOCATION_COARSE, .flags = KEEL_NO_DELEGATION};
	struct keel_parcel parcel = {0};
	uint32_t ads = 0;

	setlinebuf(stdout);
	connect_to_services();
	printf("the app sees  %s\n", look());
	require(keel_find(binder, ".Ads", PATIENCE_MS, &ads), "find .Ads");
	show_ads(ads);

	puts("The app lends coarse location.");
	keel_put_handle(&parcel, location, &loan);
	require(keel_call(binder, ads, ADS_TAKE, &parcel, NULL), "lend location");
	keel_parcel_free(&parcel);
	show_ads(ads);

	puts("Enter takes it back.");
	getchar();
	require(keel_revoke(binder, loan.grant), "take it back");
	show_ads(ads);
	printf("the app sees  %s\n", look());
}
