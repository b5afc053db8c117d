/* SPDX-License-Identifier: GPL-2.0-only */
/* A session with Keel's trusted application, and one buffer shared with it. */
#ifndef KEEL_TRUSTED_APP_H
#define KEEL_TRUSTED_APP_H

#include <linux/tee_drv.h>
#include <linux/uuid.h>

#include <keel/counter.h>

struct keel_trusted_app {
	struct tee_context *context;
	struct tee_shm *buffer;
	void *bytes;
	u32 session;
};

#define KEEL_AS_UUID(fields) UUID_INIT(fields)

static inline int keel_is_optee(struct tee_ioctl_version_data *version, const void *unused)
{
	return version->impl_id == TEE_IMPL_ID_OPTEE;
}

/* It fails with EIO unless tee-supplicant is there to load the application. */
static inline int keel_open_trusted_app(struct keel_trusted_app *app, size_t buffer_size)
{
	struct tee_ioctl_open_session_arg opening = {.clnt_login = TEE_IOCTL_LOGIN_REE_KERNEL};
	int error;

	export_uuid(opening.uuid, &KEEL_AS_UUID(KEEL_TA_UUID));
	app->context = tee_client_open_context(NULL, keel_is_optee, NULL, NULL);
	if (IS_ERR(app->context))
		return -ENODEV;
	app->buffer = tee_shm_alloc_kernel_buf(app->context, buffer_size);
	error = PTR_ERR_OR_ZERO(app->buffer);
	if (!error && (tee_client_open_session(app->context, &opening, NULL) || opening.ret)) {
		tee_shm_free(app->buffer);
		error = -EIO;
	}
	if (error) {
		tee_client_close_context(app->context);
		return error;
	}
	app->bytes = tee_shm_get_va(app->buffer, 0);
	app->session = opening.session;
	return 0;
}

static inline int keel_call_trusted_app(struct keel_trusted_app *app, u32 command, size_t size)
{
	struct tee_ioctl_invoke_arg call = {
		.func = command, .session = app->session, .num_params = 1};
	struct tee_param buffer = {.attr = TEE_IOCTL_PARAM_ATTR_TYPE_MEMREF_INOUT,
				   .u.memref = {.shm = app->buffer, .size = size}};

	return tee_client_invoke_func(app->context, &call, &buffer) || call.ret ? -EIO : 0;
}

static inline void keel_close_trusted_app(struct keel_trusted_app *app)
{
	tee_client_close_session(app->context, app->session);
	tee_shm_free(app->buffer);
	tee_client_close_context(app->context);
}

#endif
