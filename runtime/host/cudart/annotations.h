/* NVTX's descriptions of memory, which go to the device's checkers in their turn among the kernels. */

enum { POOL, END_POOL, RESET_POOL, REGION, END_REGION, PERMIT, NAME };

typedef struct {
    request asked;
    uint32_t kind;
    char name[256];
} annotation;

static void send_annotation(void *data) {
    annotation *it = data;
    if (!fault) ask(it->asked, &it->kind, NULL, NULL, cudaErrorInvalidValue);
}

static cudaError_t annotate(uint32_t kind, const void *pointer, size_t amount, const char *name) {
    ENTER;
    /* No kernel can reach the rest of the host's memory. */
    allocation *memory = holding(pointer);
    if (!memory || !takes_a_buffer(memory->kind)) return cudaSuccess;
    annotation it = {.kind = kind};
    snprintf(it.name, sizeof it.name, "%s", name ? name : "");
    it.asked = (request){ANNOTATE, flat(pointer), amount < UINT32_MAX ? amount : UINT32_MAX, sizeof kind + strlen(it.name)};
    enqueue(send_annotation, &it, sizeof it);
    return cudaSuccess;
}

/* NVTX's functions return no error. */
static bool is_supported(bool holds, const char *function, const char *what) {
    if (!holds) fprintf(stderr, "lanewise: %s is ignored: only %s is supported\n", function, what);
    return holds;
}
#define IS_VIRTUAL(type) is_supported((type) == NVTX_MEM_TYPE_VIRTUAL_ADDRESS, __func__, "NVTX_MEM_TYPE_VIRTUAL_ADDRESS")
#define ELEMENT(Type, elements, index, size) ((const Type *)((const char *)(elements) + (index) * (size)))
#define DOMAIN nvtxDomainHandle_t domain __attribute__((unused))

/* A handle is the address of what it stands for. */
nvtxMemHeapHandle_t nvtxMemHeapRegister(DOMAIN, const nvtxMemHeapDesc_t *heap) {
    if (!IS_VIRTUAL(heap->type)) return NVTX_MEM_HEAP_HANDLE_NO_TOOL;
    const nvtxMemVirtualRangeDesc_t *range = heap->typeSpecificDesc;
    if (heap->usage == NVTX_MEM_HEAP_USAGE_TYPE_SUB_ALLOCATOR) annotate(POOL, range->ptr, range->size, NULL);
    return (nvtxMemHeapHandle_t)range->ptr;
}

void nvtxMemHeapUnregister(DOMAIN, nvtxMemHeapHandle_t heap) { annotate(END_POOL, heap, 0, NULL); }

void nvtxMemHeapReset(DOMAIN, nvtxMemHeapHandle_t heap) {
    if (is_supported(heap, __func__, "a registered heap")) annotate(RESET_POOL, heap, 0, NULL);
}

void nvtxMemRegionsRegister(DOMAIN, const nvtxMemRegionsRegisterBatch_t *batch) {
    for (size_t i = 0; i < batch->regionCount && IS_VIRTUAL(batch->regionType); i++) {
        const nvtxMemVirtualRangeDesc_t *range = ELEMENT(nvtxMemVirtualRangeDesc_t, batch->regionDescElements, i, batch->regionDescElementSize);
        annotate(REGION, range->ptr, range->size, NULL);
        if (batch->regionHandleElementsOut) batch->regionHandleElementsOut[i] = (nvtxMemRegionHandle_t)range->ptr;
    }
}

void nvtxMemRegionsResize(DOMAIN, const nvtxMemRegionsResizeBatch_t *batch) {
    for (size_t i = 0; i < batch->regionDescCount && IS_VIRTUAL(batch->regionType); i++) {
        const nvtxMemVirtualRangeDesc_t *range = ELEMENT(nvtxMemVirtualRangeDesc_t, batch->regionDescElements, i, batch->regionDescElementSize);
        annotate(REGION, range->ptr, range->size, NULL);
    }
}

void nvtxMemRegionsUnregister(DOMAIN, const nvtxMemRegionsUnregisterBatch_t *batch) {
    for (size_t i = 0; i < batch->refCount; i++)
        annotate(END_REGION, ELEMENT(nvtxMemRegionRef_t, batch->refElements, i, batch->refElementSize)->pointer, 0, NULL);
}

void nvtxMemRegionsName(DOMAIN, const nvtxMemRegionsNameBatch_t *batch) {
    for (size_t i = 0; i < batch->regionCount; i++) {
        const nvtxMemRegionNameDesc_t *it = ELEMENT(nvtxMemRegionNameDesc_t, batch->regionElements, i, batch->regionElementSize);
        if (is_supported(it->nameType == NVTX_MESSAGE_TYPE_ASCII, __func__, "NVTX_MESSAGE_TYPE_ASCII")) annotate(NAME, it->region.pointer, 0, it->name.ascii);
    }
}

void nvtxMemPermissionsAssign(DOMAIN, const nvtxMemPermissionsAssignBatch_t *batch) {
    for (size_t i = 0; i < batch->regionCount; i++) {
        const nvtxMemPermissionsAssignRegionDesc_t *it = ELEMENT(nvtxMemPermissionsAssignRegionDesc_t, batch->regionElements, i, batch->regionElementSize);
        annotate(PERMIT, it->region.pointer, it->flags & NVTX_MEM_PERMISSIONS_REGION_FLAGS_RESET ? UINT32_MAX : it->flags, NULL);
    }
}
#undef DOMAIN
#undef ELEMENT
#undef IS_VIRTUAL
