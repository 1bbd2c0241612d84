cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_C_FLAGS_INIT "-mcpu=cortex-m4 -mthumb -O2")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(firmware C)

find_package(snugc REQUIRED)
snugc_add_model(digits MODEL ../digits/digits.tflite TARGET cortex-m4
                FLAGS --image rgb565:320x240 --line-rate 7200 --clock 62.5MHz)

add_executable(firmware main.c board.c)
target_link_libraries(firmware PRIVATE digits)
target_link_options(firmware PRIVATE -nostartfiles -T${PROJECT_SOURCE_DIR}/board.ld)
