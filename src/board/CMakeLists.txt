find_package(Threads REQUIRED)

snugc_stage(board COLD USES run)
snugc_embed(board firmware_files ${CMAKE_CURRENT_SOURCE_DIR}/firmware)
snugc_headers(snugc_board PRIVATE boost/asio.hpp)
target_link_libraries(snugc_board PRIVATE Threads::Threads)
