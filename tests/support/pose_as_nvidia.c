// Preloaded, this makes any OpenCL device look like an H200. It hands the first program to NVIDIA's
// compiler, which needs no GPU, prints the PTX and ends the process.
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int NvCliCompileProgram(const char **texts, unsigned count, const size_t *lengths,
                        const char *options, char **log, char **ptx);

#define TRUE_ONE(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

static cl_int answer(const void *known, size_t bytes, void *value, size_t *used) {
    if (value)
        memcpy(value, known, bytes);
    if (used)
        *used = bytes;
    return CL_SUCCESS;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info param_name,
                         size_t param_value_size, void *param_value, size_t *param_value_size_ret) {
    static const char name[] = "NVIDIA CUDA";
    return param_name == CL_PLATFORM_NAME
               ? answer(name, sizeof name, param_value, param_value_size_ret)
               : TRUE_ONE(clGetPlatformInfo)(platform, param_name, param_value_size, param_value,
                                             param_value_size_ret);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size,
                       void *param_value, size_t *param_value_size_ret) {
    static const struct {
        cl_device_info what;
        cl_ulong known;
    } facts[] = {
        {CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},       {CL_DEVICE_MAX_COMPUTE_UNITS, 132},
        {CL_DEVICE_MAX_WORK_GROUP_SIZE, 1024},      {CL_DEVICE_LOCAL_MEM_SIZE, 49152},
        {CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 9}, {CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV, 0},
    };
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        if (facts[i].what == param_name && param_value_size <= sizeof(cl_ulong))
            return answer(&facts[i].known, param_value_size, param_value, param_value_size_ret);
    return TRUE_ONE(clGetDeviceInfo)(device, param_name, param_value_size, param_value,
                                     param_value_size_ret);
}

cl_int clBuildProgram(cl_program program, cl_uint num_devices, const cl_device_id *device_list,
                      const char *options, void (*pfn_notify)(cl_program, void *),
                      void *user_data) {
    (void)num_devices, (void)device_list, (void)pfn_notify, (void)user_data;
    static char text[8 << 20];
    char *all_options, *log = NULL, *ptx = NULL;
    if (clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof text, text, NULL) != CL_SUCCESS ||
        asprintf(&all_options, "%s -nv-m64 -cl-nv-arch sm_90 -cl-nv-cstd=CL1.2", options) < 0)
        abort();
    int code = NvCliCompileProgram(&(const char *){text}, 1, &(size_t){strlen(text)}, all_options,
                                   &log, &ptx);
    printf("%s\n%s", log ? log : "", ptx ? ptx : "");
    _exit(fflush(stdout) != 0 || code != 0);
}
