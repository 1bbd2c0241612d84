find_package(Threads REQUIRED)
find_path(ASIO_HEADERS asio/serial_port.hpp REQUIRED)

snugc_stage(board COLD USES run)
snugc_embed(board firmware_files ${CMAKE_CURRENT_SOURCE_DIR}/firmware)
target_include_directories(snugc_board SYSTEM PRIVATE ${ASIO_HEADERS})
target_link_libraries(snugc_board PRIVATE Threads::Threads $<$<PLATFORM_ID:Windows>:ws2_32>)
