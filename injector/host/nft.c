#include "injector/host/nft.h"

#include <dlfcn.h>
#include <nftables/libnftables.h>

static struct {
    __typeof__(nft_ctx_new) *ctx_new;
    __typeof__(nft_ctx_free) *ctx_free;
    __typeof__(nft_ctx_set_dry_run) *ctx_set_dry_run;
    __typeof__(nft_ctx_buffer_output) *ctx_buffer_output;
    __typeof__(nft_ctx_buffer_error) *ctx_buffer_error;
    __typeof__(nft_ctx_get_output_buffer) *ctx_get_output_buffer;
    __typeof__(nft_ctx_get_error_buffer) *ctx_get_error_buffer;
    __typeof__(nft_run_cmd_from_buffer) *run_cmd_from_buffer;
} nft;

#define FIND(name) (*(void **)&nft.name = dlsym(library, "nft_" #name))

static bool load(struct error *error)
{
    if (nft.run_cmd_from_buffer)
        return true;

    void *library = dlopen("libnftables.so.1", RTLD_NOW);

    if (library && FIND(ctx_new) && FIND(ctx_free) && FIND(ctx_set_dry_run) &&
        FIND(ctx_buffer_output) && FIND(ctx_buffer_error) && FIND(ctx_get_output_buffer) &&
        FIND(ctx_get_error_buffer) && FIND(run_cmd_from_buffer))
        return true;
    return error_set(error, "the nftables package is needed: %s", dlerror());
}

/*
 * A context is kept, since closing its socket waits some 10 ms for the kernel to free deleted
 * rules. Not across a fork, and not after a dry run, whose tables older releases leave in their
 * cache.
 */
static struct nft_ctx *get_context(bool dry)
{
    static struct nft_ctx *context;
    static pid_t good_for;

    if (good_for != getpid()) {
        if (context)
            nft.ctx_free(context);
        context = nft.ctx_new(NFT_CTX_DEFAULT);
        nft.ctx_buffer_output(context);
        nft.ctx_buffer_error(context);
    }
    good_for = dry ? 0 : getpid();
    nft.ctx_set_dry_run(context, dry);
    return context;
}

const char *nft_run(const char *script, bool dry, struct error *error)
{
    if (!load(error))
        return NULL;

    struct nft_ctx *context = get_context(dry);
    int failed = nft.run_cmd_from_buffer(context, script);

    /* Reading a buffer also rewinds it. */
    const char *output = nft.ctx_get_output_buffer(context);
    const char *why = nft.ctx_get_error_buffer(context);

    if (failed)
        error_format(error, "nftables: %.*s", (int)strcspn(why, "\n"), why);
    return failed ? NULL : output;
}
