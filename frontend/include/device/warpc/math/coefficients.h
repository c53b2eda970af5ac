// Written by frontend/tools/coefficients.py. Do not edit.
#include "warpc/math/basics.h"

namespace __warpc_math {

// exp(x) = 1 + x + x^2 P(x), for an argument of P from -0.42 to 0.42
__device__ __forceinline__ float exp_polynomial(float x) {
    float p = 0x1.a1a22ep-13f;
    p = madd(p, x, 0x1.6dd022p-10f);
    p = madd(p, x, 0x1.1110aap-7f);
    p = madd(p, x, 0x1.55546cp-5f);
    p = madd(p, x, 0x1.555556p-3f);
    p = madd(p, x, 0x1p-1f);
    return p;
}
__device__ __forceinline__ double exp_polynomial(double x) {
    double p = 0x1.1fb197b4e5cf9p-29;
    p = madd(p, x, 0x1.afbb75e1606bbp-26);
    p = madd(p, x, 0x1.27e4b6470de7cp-22);
    p = madd(p, x, 0x1.71ddc1390c53p-19);
    p = madd(p, x, 0x1.a01a01b576e4p-16);
    p = madd(p, x, 0x1.a01a01c57f236p-13);
    p = madd(p, x, 0x1.6c16c16c14104p-10);
    p = madd(p, x, 0x1.111111110c5acp-7);
    p = madd(p, x, 0x1.5555555555558p-5);
    p = madd(p, x, 0x1.555555555556p-3);
    p = madd(p, x, 0x1p-1);
    return p;
}

// log(1 + x) = x + x^2 P(x), for an argument of P from -0.334 to 0.334
__device__ __forceinline__ float log_polynomial(float x) {
    float p = -0x1.fd462ap-4f;
    p = madd(p, x, 0x1.19d0d4p-3f);
    p = madd(p, x, -0x1.f744f8p-4f);
    p = madd(p, x, 0x1.1fd248p-3f);
    p = madd(p, x, -0x1.5578a6p-3f);
    p = madd(p, x, 0x1.99c004p-3f);
    p = madd(p, x, -0x1.ffffb4p-3f);
    p = madd(p, x, 0x1.55552cp-2f);
    p = madd(p, x, -0x1p-1f);
    return p;
}

// log2(1 + x) = x log2(e) + x^2 P(x), for an argument of P from -0.294 to 0.415
__device__ __forceinline__ float log2_polynomial(float x) {
    float p = -0x1.c699b8p-4f;
    p = madd(p, x, 0x1.78853p-3f);
    p = madd(p, x, -0x1.83f4ccp-3f);
    p = madd(p, x, 0x1.a3a162p-3f);
    p = madd(p, x, -0x1.eb3ep-3f);
    p = madd(p, x, 0x1.277bbcp-2f);
    p = madd(p, x, -0x1.71577ap-2f);
    p = madd(p, x, 0x1.ec709ap-2f);
    p = madd(p, x, -0x1.715476p-1f);
    return p;
}

// 2 atanh(x) = 2 x + 2/3 x^3 + x^5 P(x^2), for an argument of P from 0 to 0.0296
__device__ __forceinline__ float atanh_polynomial(float x) {
    float p = 0x1.87b1eep-3f;
    p = madd(p, x, 0x1.c6bfe2p-3f);
    p = madd(p, x, 0x1.24929p-2f);
    p = madd(p, x, 0x1.99999ap-2f);
    return p;
}
__device__ __forceinline__ double atanh_polynomial(double x) {
    double p = 0x1.e07718874643ep-4;
    p = madd(p, x, 0x1.df75d14ba9fb4p-4);
    p = madd(p, x, 0x1.1118e94969bb6p-3);
    p = madd(p, x, 0x1.3b1395347c9dfp-3);
    p = madd(p, x, 0x1.745d177c10ad9p-3);
    p = madd(p, x, 0x1.c71c71c6e8f44p-3);
    p = madd(p, x, 0x1.2492492492527p-2);
    p = madd(p, x, 0x1.999999999999ap-2);
    return p;
}

// sin(x) = x + x^3 P(x^2), for an argument of P from 0 to 0.64
__device__ __forceinline__ float sin_polynomial(float x) {
    float p = -0x1.9a96f8p-13f;
    p = madd(p, x, 0x1.110bc8p-7f);
    p = madd(p, x, -0x1.555552p-3f);
    return p;
}
__device__ __forceinline__ double sin_polynomial(double x) {
    double p = 0x1.5ded7634bac8ap-33;
    p = madd(p, x, -0x1.ae5fb72fd0059p-26);
    p = madd(p, x, 0x1.71de374494dfep-19);
    p = madd(p, x, -0x1.a01a019e43442p-13);
    p = madd(p, x, 0x1.1111111110a9dp-7);
    p = madd(p, x, -0x1.5555555555554p-3);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), for an argument of P from 0 to 0.64
__device__ __forceinline__ float cos_polynomial(float x) {
    float p = 0x1.9a3916p-16f;
    p = madd(p, x, -0x1.6c0d5ep-10f);
    p = madd(p, x, 0x1.55554cp-5f);
    p = madd(p, x, -0x1p-1f);
    return p;
}
__device__ __forceinline__ double cos_polynomial(double x) {
    double p = -0x1.8fd740673ab45p-37;
    p = madd(p, x, 0x1.1eea4363761b1p-29);
    p = madd(p, x, -0x1.27e4f897cf216p-22);
    p = madd(p, x, 0x1.a01a019d870bap-16);
    p = madd(p, x, -0x1.6c16c16c15a85p-10);
    p = madd(p, x, 0x1.555555555555p-5);
    p = madd(p, x, -0x1p-1);
    return p;
}

// tan(x) = x + x^3 P(x^2), for an argument of P from 0 to 0.64
__device__ __forceinline__ float tan_polynomial(float x) {
    float p = 0x1.065c1cp-8f;
    p = madd(p, x, 0x1.dd49a4p-11f);
    p = madd(p, x, 0x1.4c2fa2p-7f);
    p = madd(p, x, 0x1.6167dcp-6f);
    p = madd(p, x, 0x1.ba606ep-5f);
    p = madd(p, x, 0x1.11105ep-3f);
    p = madd(p, x, 0x1.555556p-2f);
    return p;
}
__device__ __forceinline__ double tan_polynomial(double x) {
    double p = 0x1.36adf19576d9p-17;
    p = madd(p, x, -0x1.6a58650f7e4e5p-16);
    p = madd(p, x, 0x1.66416e964f735p-15);
    p = madd(p, x, -0x1.2bf6488139ap-16);
    p = madd(p, x, 0x1.fbfdcc60bb664p-15);
    p = madd(p, x, 0x1.6f1607016dffap-14);
    p = madd(p, x, 0x1.fbaf0093ae32p-13);
    p = madd(p, x, 0x1.34ff7645fc2e7p-11);
    p = madd(p, x, 0x1.7daa5b21ea63fp-10);
    p = madd(p, x, 0x1.d6d3715b4fccep-9);
    p = madd(p, x, 0x1.226e370850b6fp-7);
    p = madd(p, x, 0x1.664f4879d993fp-6);
    p = madd(p, x, 0x1.ba1ba1ba3484dp-5);
    p = madd(p, x, 0x1.1111111111036p-3);
    p = madd(p, x, 0x1.5555555555555p-2);
    return p;
}

// sin(pi x) = pi x + x^3 P(x^2), for an argument of P from 0 to 0.0625
__device__ __forceinline__ float sinpi_polynomial(float x) {
    float p = -0x1.2ee7bcp-1f;
    p = madd(p, x, 0x1.4665e8p+1f);
    p = madd(p, x, -0x1.4abbccp+2f);
    return p;
}
__device__ __forceinline__ double sinpi_polynomial(double x) {
    double p = 0x1.e4a9d9166ee2ep-12;
    p = madd(p, x, -0x1.e3027dea82bdp-8);
    p = madd(p, x, 0x1.50783208843ebp-4);
    p = madd(p, x, -0x1.32d2cce500387p-1);
    p = madd(p, x, 0x1.466bc6775a476p+1);
    p = madd(p, x, -0x1.4abbce625be52p+2);
    return p;
}

// cos(pi x) = 1 + x^2 P(x^2), for an argument of P from 0 to 0.0625
__device__ __forceinline__ float cospi_polynomial(float x) {
    float p = 0x1.db6492p-3f;
    p = madd(p, x, -0x1.55cb98p+0f);
    p = madd(p, x, 0x1.03c1eap+2f);
    p = madd(p, x, -0x1.3bd3ccp+2f);
    return p;
}
__device__ __forceinline__ double cospi_polynomial(double x) {
    double p = -0x1.b2f3eb054add7p-14;
    p = madd(p, x, 0x1.f9ce245cada04p-10);
    p = madd(p, x, -0x1.a6d1eef479bep-6);
    p = madd(p, x, 0x1.e1f5068688d5bp-3);
    p = madd(p, x, -0x1.55d3c7e3cb241p+0);
    p = madd(p, x, 0x1.03c1f081b5acp+2);
    p = madd(p, x, -0x1.3bd3cc9be45dep+2);
    return p;
}

// asin(x) = x + x^3 P(x^2), for an argument of P from 0 to 0.33
__device__ __forceinline__ float asin_polynomial(float x) {
    float p = 0x1.6004e8p-5f;
    p = madd(p, x, 0x1.6bab3ap-7f);
    p = madd(p, x, 0x1.09fef6p-5f);
    p = madd(p, x, 0x1.6c55b2p-5f);
    p = madd(p, x, 0x1.33384cp-4f);
    p = madd(p, x, 0x1.555552p-3f);
    return p;
}
__device__ __forceinline__ double asin_polynomial(double x) {
    double p = 0x1.f952c840e0504p-5;
    p = madd(p, x, -0x1.5e503f8f970dfp-4);
    p = madd(p, x, 0x1.3cb9775e3f835p-4);
    p = madd(p, x, -0x1.d2269a517bb2cp-6);
    p = madd(p, x, 0x1.3345f85e96e8cp-6);
    p = madd(p, x, 0x1.79e779e5545p-8);
    p = madd(p, x, 0x1.4de1cddaf13a9p-7);
    p = madd(p, x, 0x1.78e7e82b96531p-7);
    p = madd(p, x, 0x1.c9bb5f0e6b047p-7);
    p = madd(p, x, 0x1.1c4dd5745e93cp-6);
    p = madd(p, x, 0x1.6e8bab871f682p-6);
    p = madd(p, x, 0x1.f1c71c42237ffp-6);
    p = madd(p, x, 0x1.6db6db6dfb93fp-5);
    p = madd(p, x, 0x1.33333333330c3p-4);
    p = madd(p, x, 0x1.5555555555556p-3);
    return p;
}

// atan(x) = x + x^3 P(x^2), for an argument of P from 0 to 1
__device__ __forceinline__ float atan_polynomial(float x) {
    float p = -0x1.38de56p-9f;
    p = madd(p, x, 0x1.ba9f66p-7f);
    p = madd(p, x, -0x1.25dc12p-5f);
    p = madd(p, x, 0x1.0001c6p-4f);
    p = madd(p, x, -0x1.6295f8p-4f);
    p = madd(p, x, 0x1.c3f168p-4f);
    p = madd(p, x, -0x1.246cd2p-3f);
    p = madd(p, x, 0x1.99983cp-3f);
    p = madd(p, x, -0x1.555554p-2f);
    return p;
}
__device__ __forceinline__ double atan_polynomial(double x) {
    double p = -0x1.8d087295a36bp-17;
    p = madd(p, x, 0x1.1f0adb2404b41p-13);
    p = madd(p, x, -0x1.8a2f3ae531187p-11);
    p = madd(p, x, 0x1.57cc888714abep-9);
    p = madd(p, x, -0x1.aef1a8e972945p-8);
    p = madd(p, x, 0x1.a1fe88baf3461p-7);
    p = madd(p, x, -0x1.4b974a27aa009p-6);
    p = madd(p, x, 0x1.c3ac54a5707f6p-6);
    p = madd(p, x, -0x1.147b2825d7846p-5);
    p = madd(p, x, 0x1.3d3f26d5ea245p-5);
    p = madd(p, x, -0x1.60ebd1489b6dfp-5);
    p = madd(p, x, 0x1.854a7b99af553p-5);
    p = madd(p, x, -0x1.af00bd568a39fp-5);
    p = madd(p, x, 0x1.e1dc0d7679ad3p-5);
    p = madd(p, x, -0x1.1110bfea8ed5dp-4);
    p = madd(p, x, 0x1.3b13aaf4aba4ap-4);
    p = madd(p, x, -0x1.745d16f26d0a3p-4);
    p = madd(p, x, 0x1.c71c71c472843p-4);
    p = madd(p, x, -0x1.249249248c7dap-3);
    p = madd(p, x, 0x1.99999999998f9p-3);
    p = madd(p, x, -0x1.5555555555555p-2);
    return p;
}

// sinh(x) = x + x^3 P(x^2), for an argument of P from 0 to 1
__device__ __forceinline__ float sinh_polynomial(float x) {
    float p = 0x1.78a70ep-19f;
    p = madd(p, x, 0x1.a009p-13f);
    p = madd(p, x, 0x1.11111ep-7f);
    p = madd(p, x, 0x1.555556p-3f);
    return p;
}
__device__ __forceinline__ double sinh_polynomial(double x) {
    double p = 0x1.b41232cf9953cp-41;
    p = madd(p, x, 0x1.611cb330c1fe7p-33);
    p = madd(p, x, 0x1.ae6460fae3728p-26);
    p = madd(p, x, 0x1.71de3a4e14f4p-19);
    p = madd(p, x, 0x1.a01a01a01ee7p-13);
    p = madd(p, x, 0x1.11111111110fdp-7);
    p = madd(p, x, 0x1.5555555555555p-3);
    return p;
}

// tanh(x) = x + x^3 P(x^2), for an argument of P from 0 to 0.5625
__device__ __forceinline__ float tanh_polynomial(float x) {
    float p = 0x1.f4908ap-10f;
    p = madd(p, x, -0x1.03f99ap-7f);
    p = madd(p, x, 0x1.622538p-6f);
    p = madd(p, x, -0x1.b9d7aep-5f);
    p = madd(p, x, 0x1.111042p-3f);
    p = madd(p, x, -0x1.555554p-2f);
    return p;
}
__device__ __forceinline__ double tanh_polynomial(double x) {
    double p = -0x1.b87709c58144dp-20;
    p = madd(p, x, 0x1.51282042cf9e2p-17);
    p = madd(p, x, -0x1.215cdb73c83eap-15);
    p = madd(p, x, 0x1.8b4d9f344774p-14);
    p = madd(p, x, -0x1.f351c7b8d9c85p-13);
    p = madd(p, x, 0x1.353280941793fp-11);
    p = madd(p, x, -0x1.7d9fdd51d36f6p-10);
    p = madd(p, x, 0x1.d6d397c6172ccp-9);
    p = madd(p, x, -0x1.226e3434333f1p-7);
    p = madd(p, x, 0x1.664f487b7c37ep-6);
    p = madd(p, x, -0x1.ba1ba1ba03fdep-5);
    p = madd(p, x, 0x1.111111111101fp-3);
    p = madd(p, x, -0x1.5555555555555p-2);
    return p;
}

// erf(x) = x + x P(x^2), for an argument of P from 0 to 1
__device__ __forceinline__ float erf_polynomial(float x) {
    float p = 0x1.4a569p-14f;
    p = madd(p, x, -0x1.a45088p-11f);
    p = madd(p, x, 0x1.54127p-8f);
    p = madd(p, x, -0x1.b7fabap-6f);
    p = madd(p, x, 0x1.ce2d1p-4f);
    p = madd(p, x, -0x1.81273ep-2f);
    p = madd(p, x, 0x1.06eba8p-3f);
    return p;
}
__device__ __forceinline__ double erf_polynomial(double x) {
    double p = -0x1.ac9585a44f7b1p-31;
    p = madd(p, x, 0x1.d76af6ca49503p-27);
    p = madd(p, x, -0x1.5c131500d3f1cp-23);
    p = madd(p, x, 0x1.b981d78881a48p-20);
    p = madd(p, x, -0x1.f4ca838adb738p-17);
    p = madd(p, x, 0x1.f9a2be4f731a1p-14);
    p = madd(p, x, -0x1.c02db0665e53dp-11);
    p = madd(p, x, 0x1.565bccfa44156p-8);
    p = madd(p, x, -0x1.b82ce31203772p-6);
    p = madd(p, x, 0x1.ce2f21a040f66p-4);
    p = madd(p, x, -0x1.812746b0379c1p-2);
    p = madd(p, x, 0x1.06eba8214db68p-3);
    return p;
}

// erfc(x + 1) = 2^P(x), for an argument of P from 0 to 3
__device__ __forceinline__ float erfc_exponent_polynomial(float x) {
    float p = 0x1.3d029ep-19f;
    p = madd(p, x, -0x1.8ee61p-15f);
    p = madd(p, x, 0x1.e47356p-12f);
    p = madd(p, x, -0x1.847646p-9f);
    p = madd(p, x, 0x1.dc6baep-7f);
    p = madd(p, x, -0x1.eb5d84p-5f);
    p = madd(p, x, -0x1.376242p+0f);
    p = madd(p, x, -0x1.e7532cp+1f);
    p = madd(p, x, -0x1.558eaep+1f);
    return p;
}

// erfc(x + 1) = exp(P(x)), for an argument of P from 0 to 5
__device__ __forceinline__ double erfc_logarithm_polynomial(double x) {
    double p = -0x1.73c06fcdda0c2p-58;
    p = madd(p, x, 0x1.728b12887678dp-52);
    p = madd(p, x, -0x1.5d2bfcdf07f5ap-47);
    p = madd(p, x, 0x1.9ddb9f82bfb0ap-43);
    p = madd(p, x, -0x1.5a2e568a878a3p-39);
    p = madd(p, x, 0x1.b296197186196p-36);
    p = madd(p, x, -0x1.a88f7283fbbc4p-33);
    p = madd(p, x, 0x1.49ab70642318bp-30);
    p = madd(p, x, -0x1.9a3967fe46fbcp-28);
    p = madd(p, x, 0x1.94f187c20d62dp-26);
    p = madd(p, x, -0x1.2d43aa7fa993ap-24);
    p = madd(p, x, 0x1.0e42f6fffcedcp-23);
    p = madd(p, x, 0x1.d9ac50f0c2e6ap-24);
    p = madd(p, x, -0x1.10e2d68e2086p-19);
    p = madd(p, x, 0x1.41f47a739ba01p-17);
    p = madd(p, x, -0x1.c79b913ea5642p-16);
    p = madd(p, x, 0x1.b8e726ca17e45p-16);
    p = madd(p, x, 0x1.f1b27417154a8p-13);
    p = madd(p, x, -0x1.033f5e360d331p-9);
    p = madd(p, x, 0x1.48c9d375c0828p-7);
    p = madd(p, x, -0x1.5477f097ef626p-5);
    p = madd(p, x, -0x1.afabc11a2df7ep-1);
    p = madd(p, x, -0x1.51c9b0006c1b6p+1);
    p = madd(p, x, -0x1.d97fbf27aa2a2p+0);
    return p;
}

// (1 + 2 x) exp(x^2) erfc(x) = 1 + P((x - 4) / (x + 4)), for an argument of P from -1 to 1
__device__ __forceinline__ float erfcx_polynomial(float x) {
    float p = 0x1.e916e2p-14f;
    p = madd(p, x, -0x1.04b5bap-12f);
    p = madd(p, x, -0x1.779174p-11f);
    p = madd(p, x, 0x1.4d1b64p-8f);
    p = madd(p, x, -0x1.09c926p-6f);
    p = madd(p, x, 0x1.30400ep-5f);
    p = madd(p, x, -0x1.0fa8fap-4f);
    p = madd(p, x, 0x1.7ff5fap-4f);
    p = madd(p, x, -0x1.9ddc12p-4f);
    p = madd(p, x, 0x1.16ebf8p-4f);
    p = madd(p, x, 0x1.f7f624p-7f);
    p = madd(p, x, -0x1.1df1a8p-3f);
    p = madd(p, x, 0x1.dd2c8cp-3f);
    return p;
}
__device__ __forceinline__ double erfcx_polynomial(double x) {
    double p = -0x1.2feb115e165f2p-32;
    p = madd(p, x, 0x1.ff247156a8296p-31);
    p = madd(p, x, 0x1.bc41def3d99e8p-29);
    p = madd(p, x, -0x1.a7f4a11381e9ep-27);
    p = madd(p, x, -0x1.64110b17382a9p-26);
    p = madd(p, x, 0x1.c8a212189b8f9p-24);
    p = madd(p, x, 0x1.4dcd6b6d85b0ep-24);
    p = madd(p, x, -0x1.b8ce493292e77p-21);
    p = madd(p, x, 0x1.393f4d359a67ap-22);
    p = madd(p, x, 0x1.7ef644c7815c1p-18);
    p = madd(p, x, -0x1.7884d2487d5e8p-17);
    p = madd(p, x, -0x1.99537515467c1p-16);
    p = madd(p, x, 0x1.3be0432bfa86p-13);
    p = madd(p, x, -0x1.a1df5e81f57b3p-13);
    p = madd(p, x, -0x1.8d4a9a6465372p-11);
    p = madd(p, x, 0x1.49c672e199469p-8);
    p = madd(p, x, -0x1.09623884747dbp-6);
    p = madd(p, x, 0x1.3079edf5181dfp-5);
    p = madd(p, x, -0x1.0fb06dfe4c6cp-4);
    p = madd(p, x, 0x1.7fee004e1eefep-4);
    p = madd(p, x, -0x1.9ddb23c3e8f13p-4);
    p = madd(p, x, 0x1.16ecefcfa4d1p-4);
    p = madd(p, x, 0x1.f7f5df66fd797p-7);
    p = madd(p, x, -0x1.1df1ad154a286p-3);
    p = madd(p, x, 0x1.dd2c8b74febf6p-3);
    return p;
}

// erfinv(y) = y (7/8 + P(w)), with w = -log2(1 - y^2), for an argument of P from 0 to 8
__device__ __forceinline__ float erfinv_polynomial(float x) {
    float p = 0x1.2b09fep-36f;
    p = madd(p, x, -0x1.01f3fp-30f);
    p = madd(p, x, 0x1.6c24b4p-26f);
    p = madd(p, x, -0x1.f2259cp-23f);
    p = madd(p, x, 0x1.c9d9a4p-21f);
    p = madd(p, x, 0x1.86cae2p-18f);
    p = madd(p, x, -0x1.c3348cp-16f);
    p = madd(p, x, -0x1.990cfep-11f);
    p = madd(p, x, 0x1.6bbcbap-8f);
    p = madd(p, x, 0x1.495baap-3f);
    p = madd(p, x, 0x1.6fe258p-7f);
    return p;
}

// erfinv(y) = y (7/8 + P(w - 3)), with w = -log(1 - y^2), for an argument of P from -3 to 3.25
__device__ __forceinline__ double erfinv_middle_polynomial(double x) {
    double p = 0x1.e9b8ae722fe6bp-69;
    p = madd(p, x, -0x1.8a0db1aaa751dp-67);
    p = madd(p, x, -0x1.8a6bbcb248c21p-62);
    p = madd(p, x, 0x1.2f08c403b763bp-59);
    p = madd(p, x, 0x1.aa89813caf5bbp-57);
    p = madd(p, x, -0x1.777c01c104346p-53);
    p = madd(p, x, 0x1.4fa9d1d403eacp-52);
    p = madd(p, x, 0x1.c90e457d0b228p-48);
    p = madd(p, x, -0x1.de014678371a1p-45);
    p = madd(p, x, 0x1.bbc2536454fbap-48);
    p = madd(p, x, 0x1.7bf336f4e332fp-39);
    p = madd(p, x, -0x1.30d807cff1f29p-36);
    p = madd(p, x, -0x1.1471e0687f7c6p-35);
    p = madd(p, x, 0x1.3155610e0159p-30);
    p = madd(p, x, -0x1.77b3872e6418bp-28);
    p = madd(p, x, -0x1.96f81d561cbp-26);
    p = madd(p, x, 0x1.e32b0cbb783dcp-22);
    p = madd(p, x, -0x1.d539ca1df3721p-20);
    p = madd(p, x, -0x1.aab13d18cacd6p-17);
    p = madd(p, x, 0x1.9912c04a5849bp-13);
    p = madd(p, x, -0x1.b6666b1530153p-11);
    p = madd(p, x, -0x1.780def1d3f4fap-8);
    p = madd(p, x, 0x1.eedbebdce73eep-3);
    p = madd(p, x, 0x1.7f40e5dae5b77p-1);
    return p;
}

// erfinv(y) = y s (1 + P(1 / s - 1/4)), with s^2 = -log(1 - y^2), for an argument of P from -0.153 to 0.175
__device__ __forceinline__ float erfinv_tail_polynomial(float x) {
    float p = -0x1.8e564cp+19f;
    p = madd(p, x, -0x1.28a8ap+15f);
    p = madd(p, x, 0x1.911498p+16f);
    p = madd(p, x, 0x1.0e187p+13f);
    p = madd(p, x, -0x1.493298p+12f);
    p = madd(p, x, -0x1.a1f93cp+9f);
    p = madd(p, x, 0x1.a76c56p+6f);
    p = madd(p, x, 0x1.243e8ap+5f);
    p = madd(p, x, 0x1.6435c6p+2f);
    p = madd(p, x, -0x1.227932p-1f);
    p = madd(p, x, 0x1.2234c2p-1f);
    p = madd(p, x, 0x1.4a3b24p-4f);
    p = madd(p, x, -0x1.95e40ap-3f);
    p = madd(p, x, -0x1.481f6ep-5f);
    return p;
}

// 1 / gamma(1 + x) = 1 + x P(x), for an argument of P from -0.5 to 0.5
__device__ __forceinline__ float gamma_polynomial(float x) {
    float p = -0x1.20b78ap-10f;
    p = madd(p, x, 0x1.d1d31ap-8f);
    p = madd(p, x, -0x1.3b9e7ap-7f);
    p = madd(p, x, -0x1.598a58p-5f);
    p = madd(p, x, 0x1.551274p-3f);
    p = madd(p, x, -0x1.5817cp-5f);
    p = madd(p, x, -0x1.4fcf4p-1f);
    p = madd(p, x, 0x1.2788dp-1f);
    return p;
}
__device__ __forceinline__ double gamma_polynomial(double x) {
    double p = -0x1.b017fc06d534p-23;
    p = madd(p, x, 0x1.316f2b33b67ecp-20);
    p = madd(p, x, -0x1.5016241e721p-20);
    p = madd(p, x, -0x1.51d55f41d43fap-16);
    p = madd(p, x, 0x1.0c8a9c9e4838dp-13);
    p = madd(p, x, -0x1.c364d9dec4f47p-13);
    p = madd(p, x, -0x1.3171133299deep-10);
    p = madd(p, x, 0x1.d919c50ea1d01p-8);
    p = madd(p, x, -0x1.3b4af283fdfb6p-7);
    p = madd(p, x, -0x1.59af103c1277p-5);
    p = madd(p, x, 0x1.5512320b43da7p-3);
    p = madd(p, x, -0x1.5815e8fa278a6p-5);
    p = madd(p, x, -0x1.4fcf4026afa2dp-1);
    p = madd(p, x, 0x1.2788cfc6fb619p-1);
    return p;
}

// lgamma(1 + x) = x P(x), for an argument of P from -0.3 to 0.5
__device__ __forceinline__ float lgamma1_polynomial(float x) {
    float p = 0x1.cc8dbp-5f;
    p = madd(p, x, -0x1.e7535ap-4f);
    p = madd(p, x, 0x1.17dc3ep-3f);
    p = madd(p, x, -0x1.292964p-3f);
    p = madd(p, x, 0x1.599c1ap-3f);
    p = madd(p, x, -0x1.a87e4cp-3f);
    p = madd(p, x, 0x1.1518bcp-2f);
    p = madd(p, x, -0x1.9a4e06p-2f);
    p = madd(p, x, 0x1.a51a6p-1f);
    p = madd(p, x, -0x1.2788dp-1f);
    return p;
}
__device__ __forceinline__ double lgamma1_polynomial(double x) {
    double p = 0x1.942a23087c3bfp-7;
    p = madd(p, x, -0x1.48491ad8c75eep-5);
    p = madd(p, x, 0x1.e9237028432dfp-5);
    p = madd(p, x, -0x1.ec140545c4bfp-5);
    p = madd(p, x, 0x1.c9a7d7b0bff23p-5);
    p = madd(p, x, -0x1.d6a2be4ab8016p-5);
    p = madd(p, x, 0x1.fd228163c3e84p-5);
    p = madd(p, x, -0x1.118524cc15321p-4);
    p = madd(p, x, 0x1.24cb0ce70a18bp-4);
    p = madd(p, x, -0x1.3b1a42f215976p-4);
    p = madd(p, x, 0x1.556732d8968f1p-4);
    p = madd(p, x, -0x1.748c1d7ac4bb9p-4);
    p = madd(p, x, 0x1.9a02085232a7fp-4);
    p = madd(p, x, -0x1.c80672b6f068p-4);
    p = madd(p, x, 0x1.010b3644a0225p-3);
    p = madd(p, x, -0x1.2703a1d4c0c0ap-3);
    p = madd(p, x, 0x1.5b40cb115cff2p-3);
    p = madd(p, x, -0x1.a8b9c17abe724p-3);
    p = madd(p, x, 0x1.151322ac7c8e8p-2);
    p = madd(p, x, -0x1.9a4d55beab209p-2);
    p = madd(p, x, 0x1.a51a6625307d7p-1);
    p = madd(p, x, -0x1.2788cfc6fb619p-1);
    return p;
}

// lgamma(2 + x) = x P(x), for an argument of P from -0.5 to 1
__device__ __forceinline__ float lgamma2_polynomial(float x) {
    float p = 0x1.6d8c16p-15f;
    p = madd(p, x, -0x1.b3567cp-13f);
    p = madd(p, x, 0x1.18f256p-11f);
    p = madd(p, x, -0x1.3d3828p-10f);
    p = madd(p, x, 0x1.7a852cp-9f);
    p = madd(p, x, -0x1.e3caacp-8f);
    p = madd(p, x, 0x1.5131f2p-6f);
    p = madd(p, x, -0x1.13e03ap-4f);
    p = madd(p, x, 0x1.4a34ccp-2f);
    p = madd(p, x, 0x1.b0ee6p-2f);
    return p;
}
__device__ __forceinline__ double lgamma2_polynomial(double x) {
    double p = -0x1.00961971281edp-28;
    p = madd(p, x, 0x1.d7e74b52e7db3p-26);
    p = madd(p, x, -0x1.9bdce347fa65ep-24);
    p = madd(p, x, 0x1.e8fcfd8ab16b9p-23);
    p = madd(p, x, -0x1.f3c8394f4e164p-22);
    p = madd(p, x, 0x1.0090393623ab7p-20);
    p = madd(p, x, -0x1.10b4b361e0c3ep-19);
    p = madd(p, x, 0x1.256353ff8177bp-18);
    p = madd(p, x, -0x1.3cc7e3545475ep-17);
    p = madd(p, x, 0x1.58124b8350c82p-16);
    p = madd(p, x, -0x1.78de3cf7a5d45p-15);
    p = madd(p, x, 0x1.a127832c4d0ccp-14);
    p = madd(p, x, -0x1.d3fd4ac4e9b88p-13);
    p = madd(p, x, 0x1.0b36b0028d199p-11);
    p = madd(p, x, -0x1.38ac5c33bcdfcp-10);
    p = madd(p, x, 0x1.7add6eac5504ap-9);
    p = madd(p, x, -0x1.e404fc21782fp-8);
    p = madd(p, x, 0x1.51322ac7d92f1p-6);
    p = madd(p, x, -0x1.13e001a557663p-4);
    p = madd(p, x, 0x1.4a34cc4a60fa5p-2);
    p = madd(p, x, 0x1.b0ee6072093cep-2);
    return p;
}

// lgamma(x) = (x - 1/2) log(x) - x + log(2 pi) / 2 + P(1 / x^2) / x, for an argument of P from 0 to 0.015625
__device__ __forceinline__ float stirling_polynomial(float x) {
    float p = -0x1.6a7ad8p-9f;
    p = madd(p, x, 0x1.55554ep-4f);
    return p;
}
__device__ __forceinline__ double stirling_polynomial(double x) {
    double p = -0x1.b1382377cf5fdp-10;
    p = madd(p, x, 0x1.b6fa4852c5249p-11);
    p = madd(p, x, -0x1.380ebd7243e57p-11);
    p = madd(p, x, 0x1.a019fd3406fp-11);
    p = madd(p, x, -0x1.6c16c16bb630dp-9);
    p = madd(p, x, 0x1.5555555555553p-4);
    return p;
}

// The bits of 2 / pi, after one word of zeros
static __device__ const unsigned long long two_over_pi[20] = {
    0x0000000000000000ull,
    0xa2f9836e4e441529ull,
    0xfc2757d1f534ddc0ull,
    0xdb6295993c439041ull,
    0xfe5163abdebbc561ull,
    0xb7246e3a424dd2e0ull,
    0x06492eea09d1921cull,
    0xfe1deb1cb129a73eull,
    0xe88235f52ebb4484ull,
    0xe99c7026b45f7e41ull,
    0x3991d639835339f4ull,
    0x9c845f8bbdf9283bull,
    0x1ff897ffde05980full,
    0xef2f118b5a0a6d1full,
    0x6d367ecf27cb09b7ull,
    0x4f463f669e5fea2dull,
    0x7527bac7ebe5f17bull,
    0x3d0739f78a5292eaull,
    0x6bfb5fb11f8d5d08ull,
    0x56033046fc7b6babull,
};

}
