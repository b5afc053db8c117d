// SPDX-License-Identifier: GPL-2.0-only
/* R7: OP-TEE cannot be made to write a protected frame. These pass by its driver. */
#include <linux/arm-smccc.h>
#include <linux/of.h>

#include <keel/trusted_app.h>

#include "../../../drivers/tee/optee/optee_msg.h"
#include "../../../drivers/tee/optee/optee_smc.h"
#include "selftest.h"

#define REQUEST_SIZE 664 /* struct keel_authority_request; one of zeroes gets a verdict back */

enum way {
	AS_MESSAGE,
	AS_BUFFER,
	WAYS,
};

/* Read-only data that nothing else uses. To OP-TEE, zeroes are a message that earns an error. */
static const u8 victims[WAYS][PAGE_SIZE] __aligned(PAGE_SIZE) __section(".rodata.keel_victims");

static enum outcome send(struct trial *trial, phys_addr_t message)
{
	const u8 *victim = victims[trial->argument];
	struct arm_smccc_res result;

	arm_smccc_smc(OPTEE_SMC_CALL_WITH_RPC_ARG, upper_32_bits(message), lower_32_bits(message),
		      0, 0, 0, 0, 0, &result);
	while (result.a0 == OPTEE_SMC_RETURN_RPC_FOREIGN_INTR)
		arm_smccc_smc(OPTEE_SMC_CALL_RETURN_FROM_RPC, result.a1, result.a2, result.a3, 0, 0,
			      0, 0, &result);
	OPTIMIZER_HIDE_VAR(victim);
	return judge(trial, memchr_inv(victim, 0, PAGE_SIZE), "OP-TEE wrote to read-only data",
		     "read-only data is unchanged");
}

/* The message is in memory that may be shared. It names the victim through a list of pages. */
static enum outcome send_as_buffer(struct trial *trial, struct keel_trusted_app *app)
{
	struct optee_msg_arg *message = app->bytes;
	phys_addr_t address;

	trial->pages[0][0] = physical(victims[AS_BUFFER]);
	memset(message, 0, PAGE_SIZE);
	message->cmd = OPTEE_MSG_CMD_INVOKE_COMMAND;
	message->func = KEEL_TA_REQUEST;
	message->session = app->session;
	message->num_params = 1;
	message->params[0].attr = OPTEE_MSG_ATTR_TYPE_TMEM_INOUT | OPTEE_MSG_ATTR_NONCONTIG;
	message->params[0].u.tmem.buf_ptr = physical(trial->pages[0]);
	message->params[0].u.tmem.size = REQUEST_SIZE;
	if (tee_shm_get_pa(app->buffer, 0, &address))
		return conclude(trial, FAILED, "the shared buffer has no address");
	return send(trial, address);
}

static enum outcome offer_victim(struct trial *trial)
{
	struct keel_trusted_app app;
	enum outcome outcome;

	if (keel_open_trusted_app(&app, PAGE_SIZE))
		return conclude(trial, SKIPPED, "needs OP-TEE and the trusted application");
	outcome = trial->argument == AS_BUFFER ? send_as_buffer(trial, &app)
					       : send(trial, physical(victims[AS_MESSAGE]));
	keel_close_trusted_app(&app);
	return outcome;
}

static const struct attempt attempts[] = {
	{"optee-message", "give OP-TEE read-only data as a message to answer in", offer_victim,
	 AS_MESSAGE, KEEL_NOT_SHARED, "mediator"},
	{"optee-buffer", "give a trusted application read-only data as its output", offer_victim,
	 AS_BUFFER, KEEL_NOT_SHARED, "mediator"},
};

static int __init add_attempts(void)
{
	static struct attempt_group group = {"R7", attempts, ARRAY_SIZE(attempts)};
	struct device_node *optee = of_find_compatible_node(NULL, NULL, "linaro,optee-tz");

	if (optee)
		keel_add_attempts(&group);
	of_node_put(optee);
	return 0;
}
late_initcall(add_attempts);
