/* What depends on the UCX library that was loaded, which may be newer than the headers. */
#pragma once

#include <jansson.h>
#include <ucp/api/ucp.h>

/* The file that libucp was loaded from. */
const char *ucx_path(void);

/* [{transport, device}] of an endpoint. It is empty if the library does not tell. */
json_t *ucx_endpoint_transports(ucp_ep_h ep);

/* [{transport, device}] of all that the library finds on this host. */
json_t *ucx_host_transports(void);

/* Sets the defaults that docs/io_demo.md lists. Call it before ucp_config_read. */
void ucx_set_defaults(uint64_t descriptors);
